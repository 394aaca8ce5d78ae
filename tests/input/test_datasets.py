import hashlib
import io
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from commands import ROOT
from PIL import Image

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.pictures import picture_digest
from livek12bench.evaluate.questions import hub
from livek12bench.evaluate.util.dataset_loader import load_questions

_buffer = io.BytesIO()
Image.new("RGB", (4, 4), "red").save(_buffer, "JPEG")
PICTURE = _buffer.getvalue()
RECORDS = [
    {"id": "m1", "subject": "math", "question_type": "MCQ", "point_value": 5, "question": "a", "answer": ["A"]},
    {"id": "p1", "subject": "physics", "question_type": "Proof", "point_value": None, "question": "b", "answer": []},
]
CONFIG = "---\nconfigs:\n- config_name: {}\n  data_files:\n  - split: {}\n    path: files/one.parquet\n"
OTHER_CONFIG = "- config_name: zh_2603\n  data_files:\n  - split: train\n    path: files/two.parquet\n"


@pytest.fixture(autouse=True)
def no_network(tmp_path, monkeypatch):
    """Records attempts too, since `datasets` hides the failure of some."""
    import datasets

    attempts = []

    def refuse(*arguments, **options):
        attempts.append(arguments)
        raise OSError("no network in this test")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "hf")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    yield
    assert not attempts


def dataset(records=RECORDS):
    import datasets

    images = [[{"bytes": PICTURE, "path": "x.png"}]] + [[]] * (len(records) - 1)
    rows = [{**record, "images": found} for record, found in zip(records, images, strict=True)]
    return datasets.Dataset.from_list(rows).cast_column("images", [datasets.Image()])


def write(folder, name, data=None):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (dataset() if data is None else data).to_parquet(folder / name)
    return folder


def check(folder):
    first, second = load_questions(split="en_2603", dataset=folder)
    assert [Path(path).read_bytes() for path in first["images"]] == [PICTURE]
    twin = Path(os.environ["XDG_CACHE_HOME"]) / "twin.json"
    twin.write_text(json.dumps([{**RECORDS[0], "images": first["images"]}, RECORDS[1]]))
    assert [first, second] == load_questions(json_path=twin)


@pytest.mark.parametrize(
    "name",
    [
        "data/en_2603-00000-of-00001.parquet",
        "en_2603.parquet",
        "data/en_2603.parquet",
        "en_2603/train-00000-of-00001.parquet",
        "default/en_2603/0000.parquet",
    ],
)
def test_layouts_by_name(tmp_path, name):
    folder = write(tmp_path / "题库 [1]", name)
    write(folder, name.replace("en_", "zh_"), dataset(RECORDS[:1]).remove_columns("subject"))
    check(folder)
    check(folder / name)
    with pytest.raises(InputError, match=r'not have the split "en_9999".*en_2603.*zh_2603'):
        load_questions(split="en_9999", dataset=folder)


@pytest.mark.parametrize(
    "card", [CONFIG.format("default", "en_2603"), CONFIG.format("en_2603", "test") + OTHER_CONFIG], ids=["one", "two"]
)
def test_layouts_by_readme(tmp_path, card):
    folder = write(write(tmp_path / "set", "files/one.parquet"), "files/two.parquet", dataset(RECORDS[:1]))
    (folder / "README.md").write_text(card + "---\n")
    check(folder)
    with pytest.raises(InputError, match="one of these: en_2603"):
        load_questions(split="en_9999", dataset=folder)


def test_saved_to_disk(tmp_path):
    import datasets

    datasets.DatasetDict({"en_2603": dataset(), "zh_2603": dataset(RECORDS[:1])}).save_to_disk(tmp_path / "set")
    check(tmp_path / "set")
    check(tmp_path / "set/en_2603")
    with pytest.raises(InputError, match="one of these: en_2603, zh_2603"):
        load_questions(split="en_9999", dataset=tmp_path / "set")
    with pytest.raises(InputError, match="one of these: zh_2603"):
        load_questions(split="en_2603", dataset=tmp_path / "set/zh_2603")


def test_shards_configs_patterns_and_class_labels(tmp_path):
    folder = tmp_path / "set"
    for n in range(2):
        write(folder, f"Math/val-0000{n}-of-00002.parquet", dataset([RECORDS[n]]).class_encode_column("subject"))
    write(folder, "CS/val-00000-of-00001.parquet", dataset(RECORDS[1:]))
    assert [row.fields["id"] for row in hub.read_dataset(str(folder), "val", "Math")[0]] == ["m1", "p1"]
    assert hub.read_dataset(str(folder), "val", "Math")[0][0].fields["subject"] == "math"
    assert [row.fields["id"] for row in hub.read_dataset(str(folder), "x", data_files="CS/*.parquet")[0]] == ["p1"]
    with pytest.raises(InputError, match="several folders"):
        hub.read_dataset(str(folder), "val")


def test_text_files_in_a_dataset_keep_their_values(tmp_path):
    (tmp_path / "set").mkdir()
    (tmp_path / "set/en_2603.csv").write_text("id,question,answer,images\n007,a,NA,a.png\n007,b,1,\n")
    first, second = load_questions(split="en_2603", dataset=tmp_path / "set")
    assert (first["id"], first["answer"], first["images"]) == ("007", ["NA"], [str(tmp_path / "set/a.png")])
    assert second["id"] == "007#2"


def test_the_cache_follows_the_files_and_mends_itself(tmp_path, monkeypatch):
    folder = write(tmp_path / "set", "en_2603.parquet")
    paper = hub.read_split(str(folder), "en_2603", None)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "datasets", None)
        assert hub.read_split(str(folder), "en_2603", None) == paper
    picture = Path(paper.questions[0].images[0])
    assert picture.parent == tmp_path / "cache/livek12bench/images"
    assert picture_digest(str(picture)) == hashlib.sha256(PICTURE).hexdigest()
    picture.write_bytes(b"")
    assert picture_digest(str(picture)) == hashlib.sha256(b"").hexdigest()
    check(folder)
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert hub.read_split(str(copy), "en_2603", "physics", tmp_path / "elsewhere").revision == paper.revision
    write(folder, "en_2603.parquet", dataset(RECORDS[:1]))
    changed = hub.read_split(str(folder), "en_2603", None)
    assert len(changed.questions) == 1 and changed.revision != paper.revision


def test_broken_local_datasets_get_a_message(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "pointers").mkdir()
    (tmp_path / "pointers/en_2603.parquet").write_text("version 1 of a pointer to a large file")
    (write(tmp_path / "linked", "a.parquet") / "README.md").write_text(
        CONFIG.format("default", "en_2603").replace("files/", "http://127.0.0.1/") + "---\n"
    )
    for name, cause in [
        ("absent", "does not exist"),
        ("linked", "by link"),
        ("empty", "has no data"),
        ("pointers", "git lfs pull"),
    ]:
        with pytest.raises(InputError, match=cause):
            load_questions(split="en_2603", dataset=tmp_path / name)


COMMIT = "c0ffee" + "0" * 34


class Hub(BaseHTTPRequestHandler):
    """As much of the hub's protocol as loading `owner/exams` takes."""

    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path, files = unquote(urlsplit(self.path).path), self.server.files
        entries = [{"type": "file", "path": name, "size": len(body), "oid": "1"} for name, body in files.items()]
        folders = [{"type": "directory", "path": "data", "oid": "1"}]
        status, error, body = 200, "", b""
        if "/owner/exams" not in path:
            status, error = 404, "RepoNotFound"
        elif "/resolve/" in path:
            body = files.get(path.split("/", 6)[-1], b"")
            status, error = (200, "") if body else (404, "EntryNotFound")
        elif "/tree/" in path:
            top = entries + folders if "recursive=true" in self.path.lower() else folders
            body = json.dumps(entries if path.endswith("/data") else top).encode()
        else:
            body = json.dumps(entries if "/paths-info/" in path else {"id": "owner/exams", "sha": COMMIT}).encode()
        if status == 200 and "/resolve/" in path:
            self.server.fetched.add(path.rsplit("/", 1)[-1][:7])
        self.send_response(status)
        etag = hashlib.sha256(body).hexdigest()
        for header in {
            "Content-Length": len(body),
            "X-Repo-Commit": COMMIT,
            "ETag": etag,
            "X-Error-Code": error,
        }.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_HEAD = do_POST = answer

    def log_message(self, *arguments):
        pass


SESSION = """
import sys

def stay_on_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise SystemExit(f"asked for {arguments[0]}")

sys.addaudithook(stay_on_loopback)
import datasets
from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.questions.hub import read_split

datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = datasets.config.USE_PARQUET_EXPORT = False  # these go to other hosts
while line := input():
    try:
        paper = read_split(*line.split(), None)
        print(paper.revision, [(question.id, len(question.images)) for question in paper.questions], flush=True)
    except InputError as error:
        print(error, flush=True)
"""


def test_a_hub_dataset_online_and_then_offline(tmp_path):
    content = (write(tmp_path, "a.parquet") / "a.parquet").read_bytes()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.files = {f"data/{split}-00000-of-00001.parquet": content for split in ("en_2603", "zh_2603")}
    server.fetched = set()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_DISABLE_TELEMETRY": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SESSION], cwd=ROOT, env=environment, **pipes) as session:

        def ask(line):
            print(line, file=session.stdin, flush=True)
            return session.stdout.readline().strip()

        loaded = f"{COMMIT} [('m1', 1), ('p1', 0)]"
        assert ask("owner/exams en_2603") == loaded
        assert server.fetched == {"en_2603"}
        assert "one of these: en_2603, zh_2603" in ask("owner/exams en_9999")
        assert "no such dataset" in ask("owner/typo en_2603")
        server.shutdown()
        server.server_close()
        assert ask("owner/exams en_2603") == loaded
        unreachable = ask("owner/exams zh_2603")
        assert "cannot be reached" in unreachable and "--dataset" in unreachable
        ask("")
