"""Only a picture's pixels are sent, embedded or released."""

import base64
import hashlib
import io
import json
import random
import re
import struct

import pandas
import pytest
from exam import choice, ideal, write_paper
from PIL import Image, ImageCms, PngImagePlugin

from livek12bench.evaluate.files.pictures import data_url, picture_digest, pixels_only
from livek12bench.evaluate.typesetting import figure_url

SECRET = b"Zhang San"
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
# Its red and blue primaries are exchanged, so stored blue is seen as red.
SWAPPED = SRGB.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")


def photo(path, orientation=1, profile=SRGB, mode="RGB", **options):
    """Red on its left and white on its right, with the secret in every place that the format has."""
    image = Image.new("RGB", (64, 32), "white")
    image.paste("red" if profile == SRGB else "blue", (0, 0, 32, 32))
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif.update({0x013B: SECRET.decode(), 0x0112: orientation})
    exif.get_ifd(0x8825).update({1: "N", 2: (39.0, 54.0, 27.0)})
    text.add_text("Author", SECRET.decode(), zip=True)
    text.add_itxt("XML:com.adobe.xmp", SECRET.decode())
    text.add(b"prVt", SECRET, after_idat=True)
    profile = struct.pack(">I", len(profile) + 12) + profile[4:] + SECRET.ljust(12)
    options |= {"icc_profile": profile, "comment": SECRET, "xmp": SECRET, "pnginfo": text}
    image.convert(mode).save(path, exif=exif.tobytes(), **options)
    assert SECRET in path.read_bytes()
    return str(path)


def decoded(url):
    return base64.b64decode(url.partition(",")[2])


def clean(content):
    image = Image.open(io.BytesIO(content))
    image.load()
    assert SECRET not in content and not image.getexif()
    assert not image.info.keys() & {"icc_profile", "comment", "xmp", "exif", "Author", "XML:com.adobe.xmp"}
    return image.convert("RGB")


def every_way_out(path):
    stored = pixels_only(path.read_bytes(), str(path))[1]
    return [decoded(data_url([str(path)])), decoded(figure_url(str(path))), stored]


@pytest.mark.parametrize("profile", [SRGB, SWAPPED], ids=["sRGB", "other"])
@pytest.mark.parametrize(("orientation", "size", "red"), [(1, (64, 32), (8, 16)), (8, (32, 64), (16, 56))])
@pytest.mark.parametrize(
    ("suffix", "mode"),
    [("jpg", "RGB"), ("png", "RGB"), ("png", "P"), ("png", "RGBA"), ("webp", "RGB"), ("tiff", "RGB")],
)
def test_no_metadata_leaves_and_the_picture_looks_the_same(tmp_path, suffix, mode, orientation, size, red, profile):
    path = tmp_path / f"a.{suffix}"
    photo(path, orientation, profile, mode)
    for content in every_way_out(path):
        image = clean(content)
        assert image.size == size and image.getpixel(red) == pytest.approx((255, 0, 0), abs=14)
    assert picture_digest(str(path)) == hashlib.sha256(path.read_bytes()).hexdigest()


def test_a_gifs_comment_and_a_second_picture_stay_behind(tmp_path):
    photo(tmp_path / "a.gif")
    Image.new("RGB", (8, 8)).save(tmp_path / "b.jpg")
    photo(tmp_path / "c.jpg")
    (tmp_path / "b.jpg").write_bytes((tmp_path / "b.jpg").read_bytes() + (tmp_path / "c.jpg").read_bytes())
    for name in ("a.gif", "b.jpg"):
        assert [clean(content).width for content in every_way_out(tmp_path / name)] == [64 if "a" in name else 8] * 3


def test_a_jpeg_loses_segments_wherever_they_stand_and_keeps_its_exact_pixels(tmp_path):
    draw = random.Random(2)
    for trial in range(40):
        path = tmp_path / f"{trial}.jpg"
        options = {name: draw.randrange(2) for name in ("progressive", "restart_marker_rows", "keep_rgb")}
        Image.frombytes("RGB", (48, 48), draw.randbytes(6912)).save(path, **options)
        plain = path.read_bytes()
        place = draw.choice([marker.start() for marker in re.finditer(rb"\xff[\xda\xdb\xd9]", plain)])
        note = draw.choice([b"", b"JFXX\0", b"\xff\xd9\xff\xda"]) + SECRET
        segment = bytes([0xFF, draw.choice([0xE0, 0xE1, 0xEB, 0xEC, 0xED, 0xFE]), 0, len(note) + 2]) + note
        path.write_bytes(plain[:place] + segment + plain[place:])
        assert every_way_out(path) == [plain] * 3


def test_the_commands_send_embed_and_release_pixels_only(cli, server):
    server.script = ideal
    (cli.folder / "ocr").mkdir()
    photo(cli.folder / "ocr/a.jpg")
    question = choice(1, question="[Q1] 如图，下列关于小球运动的说法正确的是", images=["../ocr/a.jpg"])
    flags = ["--json", write_paper(cli.folder / "papers", [question]), "--model", "m", "--base-url", server.url]
    cli("export-prompts", *flags[:4], "--output", "prompts.jsonl")
    cli("run", *flags, "--no-process")
    cli("release", "papers", "--set", "2701", "--output", "set")
    (cli.folder / "ocr/物理.md").write_text(
        "1. 如图，求小球的速度。\n\n![](a.jpg)\n\n【答案】2 m/s\n", encoding="utf-8"
    )
    cli("analyze", "--ocr-dir", "ocr", "--save-dir", "parsed", "--rules-only", status=None)

    page = next((cli.folder / "metrics").glob("*.html")).read_text(encoding="utf-8")
    texts = [json.dumps(server.asked[0].images), (cli.folder / "prompts.jsonl").read_text(encoding="utf-8"), page]
    found = [decoded(re.search(r"data:image/jpeg;base64,[\w+/=]+", text)[0]) for text in texts]
    found.append(pandas.read_parquet(next(cli.folder.glob("set/data/*.parquet")))["images"][0][0]["bytes"])
    found.append(next((cli.folder / "parsed").rglob("*.jpg")).read_bytes())
    assert [clean(content).size for content in found] == [(64, 32)] * 5
