import pytest

import recloop


@pytest.mark.parametrize("kind", ["item-to-user", "user-to-user"])
@pytest.mark.parametrize("shape", [(120, 400), (150, 2000)])
def test_a_world_in_which_everybody_posts_is_still_one_of_people(shape, kind):
    users, items = shape
    data = recloop.load("social", kind=kind, set={"world.users": users, "world.items": items})
    assert len(set(data.creator_of)) == users
    assert (data.people, data.shape) == (True, shape)
