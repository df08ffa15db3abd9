import io
import threading
from dataclasses import replace
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

import recloop
from recloop import InputError
from recloop.data.downloads import CACHE_VARIABLE, DATA_SETS
from recloop.scenarios.config.files import read_scenario


def zipped(name, text):
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        archive.writestr(name, text)
    return content.getvalue()


FILES = {
    "ml-1m.zip": zipped("ml-1m/ratings.dat", "1::7::5::10\n2::7::3::11\n2::8::3::12\n"),
    "movies_extrainfos.dat": "7::A: B::::::::::Agnès V, Co::\n8::C::::::::::N/A::\n".encode(),
}


@pytest.fixture
def owner(monkeypatch):
    """A server on this machine, which stands in for the owner of every data set."""
    state = SimpleNamespace(files=dict(FILES), asked=[], cut_short=False, busy=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path[1:])
            content = state.files.get(self.path[1:])
            if len(state.asked) <= state.busy:
                return self.send_error(503)
            if content is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return self.wfile.write(content[:20] if state.cut_short else content)

        def log_message(self, *_):
            pass

    def local(download):
        name = download.url.rpartition("/")[2]
        url = f"http://127.0.0.1:{server.server_port}/{name}"
        return replace(download, url=url, sha256=sha256(state.files.get(name, b"")).hexdigest())

    def publish():
        for name, entry in DATA_SETS.items():
            directors = entry.directors and local(entry.directors)
            monkeypatch.setitem(
                DATA_SETS, name, replace(entry, log=local(entry.log), directors=directors)
            )

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        state.publish = publish
        publish()
        monkeypatch.setenv(CACHE_VARIABLE, "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield state
        server.shutdown()


def test_a_data_set_is_downloaded_once_with_its_terms_and_its_directors(owner, capsys):
    data = recloop.load("ml-1m")
    output, messages = capsys.readouterr()
    assert (data.name, list(data.creators.index), data.creator_of.tolist()) == (
        "ml-1m",
        ["Agnès V"],
        [0, -1],
    )
    assert (output, "Terms:" in messages, "Harper and Konstan" in messages) == ("", True, True)
    assert recloop.load("ml-1m").checksum == data.checksum
    assert owner.asked == list(FILES)


@pytest.mark.parametrize(
    ("fault", "message"),
    [("missing", "404"), ("changed", "checksum is wrong"), ("cut short", "IncompleteRead")],
)
def test_a_failed_download_leaves_nothing_and_says_how_to_use_a_local_copy(owner, fault, message):
    owner.cut_short = fault == "cut short"
    owner.files |= {"missing": {"ml-1m.zip": None}, "changed": {"ml-1m.zip": b"x"}}.get(fault, {})
    with pytest.raises(InputError, match=f"(?s){message}.*local copy with --data"):
        recloop.load("ml-1m")
    assert list(Path("cache").iterdir()) == []
    owner.files, owner.cut_short = FILES, False
    assert len(recloop.load("ml-1m").events) == 3


def test_a_busy_server_is_asked_again_but_not_for_ever(owner):
    owner.busy = 6
    with pytest.raises(InputError, match="503"):
        recloop.load("ml-1m")
    assert len(recloop.load("ml-1m").events) == 3
    assert owner.asked.count("ml-1m.zip") == 7


def test_the_advice_about_a_file_that_its_owner_has_changed_works(owner, cli):
    owner.files["movies_extrainfos.dat"] = b"changed"
    status, _, messages = cli("inspect", "ml-1m")
    assert status == 2
    assert "--set data.creators=PATH" in messages
    assert "put the file in" not in messages
    Path("mine.csv").write_text("item,creator\n7,Varda\n")
    assert cli("inspect", "ml-1m", "--set", "data.creators=mine.csv")[0] == 0


def test_a_damaged_copy_is_replaced(owner):
    expected = recloop.load("ml-1m").checksum
    Path("cache/ml-1m.zip").write_bytes(b"damaged")
    assert recloop.load("ml-1m").checksum == expected


def test_a_local_folder_of_that_name_comes_first(owner):
    Path("study.toml").write_text('[data]\nsource = "ml-1m"\n')
    assert read_scenario("study.toml")["data"]["source"] == "ml-1m"
    Path("ml-1m").mkdir()
    Path("ml-1m/ratings.dat").write_text("1::7::5::10\n")
    assert (len(recloop.load("ml-1m").events), owner.asked) == (1, [])
    assert read_scenario("study.toml")["data"]["source"] == str(Path("ml-1m").absolute())


def test_the_real_directors_and_higgs_files_are_read(owner, real_data):
    ratings = (real_data / "ml-1m" / "ratings.dat").read_text()
    owner.files["ml-1m.zip"] = zipped("ml-1m/ratings.dat", ratings)
    for path in ("directors/movies_extrainfos.dat", "higgs-twitter/higgs-activity_time.txt.gz"):
        owner.files[Path(path).name] = (real_data / path).read_bytes()
    owner.publish()
    local = recloop.load(
        real_data / "ml-1m/ratings.dat", creators=real_data / "directors/ml-1m.csv"
    )
    assert recloop.load("ml-1m").checksum == local.checksum
    assert recloop.load("higgs", core=5).shape == (6045, 1652)
