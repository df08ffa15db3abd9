"""Public data sets by name. Each is downloaded once from its owner, and checked on every use."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import pandas as pd

from recloop.data.io.files import read_text
from recloop.errors import InputError

CACHE_VARIABLE = "RECLOOP_CACHE"
_PATIENCE = 30  # seconds of silence from a server
_RETRIES = 3


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str
    terms: str
    citation: str


@dataclass(frozen=True)
class PublicData:
    description: str
    log: Download
    directors: Download | None = None


def _movielens(name: str, sha256: str) -> Download:
    return Download(
        f"https://files.grouplens.org/datasets/movielens/{name}.zip",
        sha256,
        "GroupLens allows use for research, with credit; commercial use needs its permission. "
        "The README in the archive has the full terms, redistribution included.",
        "Harper and Konstan (2015). The MovieLens Datasets: History and Context. ACM TiiS 5(4).",
    )


DATA_SETS = {
    "ml-100k": PublicData(
        "MovieLens: 100,000 ratings of 1,682 films",
        _movielens("ml-100k", "50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229"),
    ),
    "ml-1m": PublicData(
        "MovieLens: 1,000,209 ratings of 3,706 films, with their directors",
        _movielens("ml-1m", "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20"),
        Download(
            "https://raw.githubusercontent.com/hoyeoplee/MeLU/"
            "f70c8ff91471193cd598bc241c6b0f22665f6375/movielens/ml-1m/movies_extrainfos.dat",
            "18432b1713b66a5262c11f6d929801a6e6f414d861cd2adf191dfba61e45c74d",
            "Published with the code of the paper; see github.com/hoyeoplee/MeLU.",
            "Lee et al. (2019). MeLU: Meta-Learned User Preference Estimator for Cold-Start "
            "Recommendation. KDD.",
        ),
    ),
    "ml-latest-small": PublicData(
        "MovieLens: 100,836 half-star ratings",
        _movielens(
            "ml-latest-small", "696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436"
        ),
    ),
    "higgs": PublicData(
        "Retweets, mentions and replies among Twitter users in July 2012",
        Download(
            "https://snap.stanford.edu/data/higgs-activity_time.txt.gz",
            "901b199716a23b0fc0371705e3ae9941b5c9493277aec65456abc4988674ad79",
            "Published by SNAP for research; see snap.stanford.edu/data/higgs-twitter.html.",
            "De Domenico et al. (2013). The Anatomy of a Scientific Rumor. Scientific Reports 3.",
        ),
    ),
}


@contextmanager
def fetched(name: str, with_directors: bool = True) -> Iterator[dict[str, Path | pd.DataFrame]]:
    """The data set's sources by role. An archive is unpacked afresh, so it is never half there."""
    entry = DATA_SETS[name]
    log = _fetch(entry.log, f"--data PATH in place of {name}, after unpacking any zip")
    sources: dict[str, Path | pd.DataFrame] = {"source": log}
    if entry.directors and with_directors:
        remedy = "--set data.creators=PATH, with a table of item and creator"
        sources["creators"] = _first_directors(_fetch(entry.directors, remedy))
    with TemporaryDirectory(prefix="recloop-") as folder:
        if log.suffix == ".zip":
            with ZipFile(log) as archive:
                archive.extractall(folder)
            sources["source"] = Path(folder, log.stem)
        yield sources


def _fetch(download: Download, local_copy: str) -> Path:
    import pooch

    folder = Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("recloop")).expanduser()
    path = folder / download.url.rpartition("/")[2]
    if path.is_file() and pooch.file_hash(path) == download.sha256:
        return path
    notice = f"Downloading {download.url}\nTerms: {download.terms}\nCite: {download.citation}"
    print(notice, file=sys.stderr)
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=_PATIENCE, chunk_size=2**16)
    store = pooch.Pooch(
        folder, "", {path.name: download.sha256}, {path.name: download.url}, _RETRIES
    )
    try:
        store.fetch(path.name, downloader=downloader)
    except (OSError, ValueError) as error:
        if "SHA256" in str(error):
            # The same file would fail the same check in the cache folder.
            raise InputError(
                f"{download.url} is not the file that recloop knows: its checksum is wrong. Its "
                "owner has changed it, or the network sends something else in its place.\n"
                f"Download it yourself, and use that local copy with {local_copy}."
            ) from error
        raise InputError(
            f"{download.url} could not be downloaded: {error}\n"
            f"Try again, or put the file in {folder}, or use a local copy with {local_copy}."
        ) from error
    return path


def _first_directors(path: Path) -> pd.DataFrame:
    films = [line.split("::") for line in read_text(path).split("\n")]
    pairs = [(film[0], film[6].partition(",")[0].strip()) for film in films if len(film) > 6]
    return pd.DataFrame([pair for pair in pairs if pair[1] != "N/A"], columns=["item", "creator"])
