from pathlib import Path

import pytest

import recloop
from recloop.metrics.facts import facts
from recloop.popularity import PopularityOptions


@pytest.mark.parametrize(
    ("name", "min_rating", "level", "expected"),
    [
        ("ml-100k", None, "", (1682, 100_000, 0.6290, 9.7064, 59, 476, 1147)),
        ("ml-100k", 2, "", (1612, 93_890, 0.6310, 9.6385, 56, 453, 1103)),
        ("ml-1m", None, "", (3706, 1_000_209, 0.6336, 10.8140, 113, 1068, 2525)),
        ("ml-100k", None, "creator_", (1038, 97_935, 0.7184, 8.5718, 20, 229, 789)),
        ("ml-1m", None, "creator_", (1871, 999_809, 0.7679, 9.1021, 25, 338, 1508)),
    ],
)
def test_raw_bias_matches_the_reference_values(real_data, name, min_rating, level, expected):
    creators = real_data / "directors" / f"{name}.csv"
    found = facts(
        recloop.load(real_data / name, creators=creators, min_rating=min_rating),
        PopularityOptions(),
    )
    names = ["interactions", "gini", "entropy_bits", "head", "mid", "tail"]
    values = [found["creators" if level else "items"], *(found[level + name] for name in names)]
    assert values == pytest.approx(expected, abs=5e-5)


def test_latest_small_has_half_stars_and_genres(real_data):
    data = recloop.load(real_data / "ml-latest-small")
    assert (len(data.events), data.events.ratings.min()) == (100_836, 0.5)
    assert data.items["genres"].notna().all()


def test_the_double_colon_layout_keeps_latin_1_titles_and_single_colons():
    Path("ratings.dat").write_text("1::7::5::10\n2::7::3::11\n")
    Path("users.dat").write_text("1::F::1::10::00000\n2::M::56::16::00000\n")
    Path("movies.dat").write_bytes(
        '7::Été: "Le Film" (1990)::Drama|War\n8::Unrated::War\n'.encode("latin-1")
    )
    data = recloop.load(".")
    assert data.items.to_dict("index") == {
        "7": {"title": 'Été: "Le Film" (1990)', "genres": "Drama|War"}
    }
    assert data.users["age"].tolist() == ["under 18", "56+"]
    assert len(recloop.load(".", catalogue="table").items) == 2


def test_the_100k_layout_turns_flags_into_genres_and_years_into_age_groups():
    Path("u.data").write_text("1\t7\t5\t10\n")
    Path("u.user").write_text("1|24|M|writer|00000\n")
    Path("u.item").write_text("7|Film (1990)|01-Jan-1990|||0|1" + "|0" * 16 + "|1\n")
    data = recloop.load(".")
    assert (data.items["genres"].iloc[0], data.users["age"].iloc[0]) == ("Action|Western", "18-24")
