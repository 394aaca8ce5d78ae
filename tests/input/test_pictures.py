import base64
import hashlib
import io
import random
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.pictures import MAX_SENT_BYTES, check_picture, data_url, picture_digest


def save(path, image, **options):
    image.save(path, **options)
    return str(path)


def sent(*paths):
    header, payload = data_url(paths).split(",")
    content = base64.b64decode(payload)
    image = Image.open(io.BytesIO(content))
    assert header == f"data:{Image.MIME[image.format]};base64" and image.format in ("PNG", "JPEG")
    assert len(content) <= MAX_SENT_BYTES and max(image.size) <= 8000
    return image.convert("RGB"), content


def shows(image, point, colour):
    return all(abs(a - b) < 12 for a, b in zip(image.getpixel(point), colour, strict=True))


@pytest.mark.parametrize(
    ("kind", "mode"), [("PNG", "RGB"), ("PNG", "RGBA"), ("PNG", "1"), ("JPEG", "RGB"), ("JPEG", "L")]
)
def test_ordinary_pictures_go_unchanged_under_their_true_type(tmp_path, kind, mode):
    path = save(tmp_path / "a.gif", Image.new(mode, (30, 20), "red"), format=kind)
    content = (tmp_path / "a.gif").read_bytes()
    assert sent(path)[1] == content
    assert picture_digest(path) == hashlib.sha256(content).hexdigest()


RED, WHITE, GREY = (255, 0, 0), (255, 255, 255), (128, 128, 128)
FRAMES = {"save_all": True, "append_images": [Image.new("RGB", (8, 8), "blue")]}


@pytest.mark.parametrize(
    ("name", "mode", "colour", "options", "seen"),
    [
        *((f"a.{suffix}", "RGB", "red", {}, RED) for suffix in ("webp", "gif", "bmp", "tiff")),
        *((f"a.{suffix}", "RGB", "red", FRAMES, RED) for suffix in ("gif", "png", "webp", "mpo")),
        ("a.png", "RGBA", (0, 0, 0, 0), {}, WHITE),
        ("a.png", "LA", (0, 128), {}, GREY),
        ("a.png", "P", 0, {"transparency": 0}, WHITE),
        ("a.png", "RGB", "black", {"transparency": (0, 0, 0)}, WHITE),
        ("a.jpg", "CMYK", (0, 255, 255, 0), {}, RED),
        ("a.tiff", "CMYK", (0, 255, 255, 0), {}, RED),
        ("a.png", "I;16", 32768, {}, GREY),
        ("a.tiff", "I;16B", 32768, {}, GREY),
        ("a.tiff", "F", 0.5, {}, GREY),
    ],
)
def test_the_model_gets_what_a_person_sees(tmp_path, name, mode, colour, options, seen):
    assert shows(sent(save(tmp_path / name, Image.new(mode, (8, 8), colour), **options))[0], (4, 4), seen)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tiff"])
def test_exif_rotation_is_applied_once(tmp_path, name):
    image, exif = Image.new("RGB", (64, 32), "white"), Image.Exif()
    image.paste("red", (0, 0, 32, 32))
    exif[0x0112] = 6
    upright = sent(save(tmp_path / name, image, exif=exif))[0]
    assert upright.size == (32, 64) and shows(upright, (16, 8), RED) and not upright.getexif()


def test_oversize_pictures_are_brought_within_the_limits(tmp_path):
    assert sent(save(tmp_path / "wide.png", Image.new("L", (10_000, 500))))[0].size == (8000, 400)
    noise = Image.frombytes("RGB", (1300, 1300), random.Random(1).randbytes(3 * 1300 * 1300))
    assert sent(save(tmp_path / "noise.png", noise, compress_level=0))[0].size == (1300, 1300)


def test_stitched_pages_keep_their_size_and_order(tmp_path):
    shades = [0, 60, 120, 250]
    pages = [save(tmp_path / f"{shade}.png", Image.new("L", (1200, 1700), shade)) for shade in shades]
    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(data_url, [pages] * 4))) == 1
    sheet = sent(*pages)[0]
    assert sheet.size == (2412, 3412)
    assert [sheet.getpixel((x, y))[0] for y in (800, 2600) for x in (600, 1800)] == shades


def test_a_long_screenshot_is_set_in_columns_and_loses_no_ink(tmp_path):
    strip = Image.new("L", (400, 12_000), 255)
    for top in range(0, 12_000, 50):
        strip.paste(0, (20, top, 380, top + 20))
    sheet = sent(save(tmp_path / "a.png", strip))[0]
    assert max(sheet.size) < 3000 and sheet.convert("L").histogram()[0] == strip.histogram()[0]


def test_every_page_of_a_tiff_is_sent(tmp_path):
    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    sheet = sent(save(tmp_path / "a.tiff", first, save_all=True, append_images=[second]))[0]
    assert shows(sheet, (4, 4), RED) and shows(sheet, (4, 24), (0, 0, 255))


def test_only_a_picture_is_ever_sent(tmp_path):
    path = tmp_path / "a.png"
    save(path, Image.new("RGB", (8, 8)))
    path.write_bytes(path.read_bytes() + b"private notes")
    assert b"private" not in sent(str(path))[1]
    path.write_text("private notes")
    for name, cause in [(path, "not a PNG"), (tmp_path, "a folder"), ("http://127.0.0.1/a.png", "not fetched")]:
        for action in (check_picture, lambda name: data_url([name])):
            with pytest.raises(InputError, match=cause):
                action(str(name))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("side", [11_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    save(tmp_path / "a.png", Image.new("L", (1, 1)))
    content = (tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    (tmp_path / "a.png").write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(InputError, match="120,000,000 pixels"):
        check_picture(str(tmp_path / "a.png"))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "gif", "bmp", "tiff"])
def test_a_damaged_picture_gives_a_picture_or_a_message(tmp_path, suffix):
    draw = random.Random(4)
    path = tmp_path / f"a.{suffix}"
    save(path, Image.frombytes("RGB", (40, 40), draw.randbytes(4800)))
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) * 3 // 4])
    with pytest.raises(InputError, match=path.name):
        check_picture(str(path))
    for trial in range(30):
        damaged = bytearray(whole)
        damaged[draw.randrange(200)] ^= 1 << draw.randrange(8)
        (path := tmp_path / f"{trial}.{suffix}").write_bytes(damaged)
        try:
            assert data_url([str(path)]).startswith("data:image/")
        except InputError as error:
            assert path.name in str(error)
