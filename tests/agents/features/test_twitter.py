import numpy as np
import pandas as pd

import recloop
from challenge_format import write_challenge
from recloop.agents.features.twitter import Twitter
from recloop.core.people import follow_log, training_log
from recloop.events import Events


def features(data, pairs, seen):
    """The features of `pairs` after the events that `seen` picks, by the ids of the pair."""
    described = Twitter(data)
    described.observe(*(events[seen(events)] for events in (data.events, data.ignored)))
    columns = {name: values[pairs.users] for name, values in described.of_users().items()}
    columns |= {name: values[pairs.items] for name, values in described.of_items().items()}
    columns |= described.of_pairs(pairs.users, pairs.items)
    return (
        pd.DataFrame(
            columns, [data.users.index[pairs.users], data.items.index[pairs.items]]
        ).sort_index()
        * 1.0
    )


def test_a_world_written_in_the_challenge_format_gives_the_same_38_features(social):
    write_challenge(social, "training.tsv")
    cut = np.median(social.events.times)
    tables = [
        features(data, Events.join([data.events, data.ignored]), lambda events: events.times < cut)
        for data in (social, recloop.load("training.tsv"))
    ]
    pd.testing.assert_frame_equal(*tables)
    assert len(tables[0].columns) == 38
    assert list(tables[0].columns[tables[0].nunique() == 1]) == ["is Reply"]


def test_history_flags_and_rates_match_the_events_observed(social):
    cut, pairs = np.median(social.events.times), social.events[-300:]
    table = features(social, pairs, lambda events: events.times < cut)
    past, passed = (events[events.times < cut] for events in (social.events, social.ignored))
    assert set(table["engaged before with its hashtags"]) == {0, 1}
    for (user, item), found in table.iterrows():
        position = social.users.index.get_loc(user)
        own = past[past.users == position]
        tags = set(social.items["hashtags"].iloc[own.items].dropna())
        assert found["engaged before with its hashtags"] == (social.items["hashtags"][item] in tags)
        if shown := len(own) + (passed.users == position).sum():
            assert found["reader's like rate"] == np.round((own.types & 1).sum() / shown, 2)


def test_new_follows_raise_the_authors_quartile(social):
    described, column = Twitter(social), "author's followers, quartile 4"
    post = np.argmin(described.of_items()[column])
    everyone = np.arange(len(social.users), dtype=np.int32)
    assert not described.of_items()[column][post]
    described.follow(Events(everyone, np.full_like(everyone, social.creator_of[post])))
    assert described.of_items()[column][post]


def test_a_follow_to_be_predicted_is_not_counted_beforehand(social):
    people = training_log(social, follow_log(social))
    described, column = Twitter(people), "author's followers, quartile 1"
    assert described.of_items()[column].all()
    described.observe(people.events, people.ignored)
    assert not described.of_items()[column].all()
