"""Which of a folder's files is the log, and which are its side tables."""

from pathlib import Path

from recloop.data.formats import movielens
from recloop.data.io.files import data_files, opening_lines
from recloop.data.io.headers import ROLES, stem
from recloop.data.io.layout import find_layout
from recloop.data.options import ANSWERS, TABLES
from recloop.errors import InputError


def find_tables(folder: Path, of_people: bool) -> dict[str, Path]:
    """The files by their role, for well-known data sets or tables named after their role."""
    files = [path for path in data_files(folder) if path.is_file() or path.suffix == ".parquet"]
    by_role = {role: path for path in files if (role := path.name.partition(".")[0]) in TABLES}
    if "source" not in by_role:  # a `likes.csv` is then as likely a log as every liked pair
        by_role = {role: path for role, path in by_role.items() if role not in ANSWERS}
    logs = [path.stem for path in files if path.suffix == ".inter"]
    others = [path.name for path in files if path not in by_role.values()]
    layouts = [
        *movielens.FOLDERS,
        {"source": "user_friends.dat" if of_people else "user_artists.dat"},
        {"source": "BX-Book-Ratings.csv", "users": "BX-Users.csv", "items": "BX-Books.csv"},
    ]
    if len(logs) == 1:
        layouts.append(
            {"source": f"{logs[0]}.inter", "users": f"{logs[0]}.user", "items": f"{logs[0]}.item"}
        )
    if "source" in by_role:
        return by_role
    if len(others) == 1:
        layouts.append({"source": others[0]})
    for layout in layouts:
        found = {role: folder / name for role, name in layout.items() if (folder / name).exists()}
        if "source" in found:
            return by_role | found
    if len(possible := [name for name in others if _may_be_a_log(folder / name)]) == 1:
        return by_role | {"source": folder / possible[0]}
    where = folder.resolve().name
    names = ", ".join(path.name for path in files[:20]) or "no files"
    raise InputError(f"it is not clear which file in {where} is the log. Name one of: {names}")


def _may_be_a_log(path: Path) -> bool:
    """False only if it is text whose header names users or items, and not both."""
    try:
        headers = {stem(header) for header in find_layout(opening_lines(path)).headers}
    except InputError:
        return True
    return headers.isdisjoint(ROLES["user"]) == headers.isdisjoint(ROLES["item"])
