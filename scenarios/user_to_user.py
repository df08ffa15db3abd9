"""Does suggesting whom to follow concentrate attention in every language? Copy this and edit it."""

import recloop

if __name__ == "__main__":
    # For your own graph, add data="follows.csv" and set={"data.users": "people.csv"}.
    results = recloop.run(
        "user-to-user",
        arms=["friends-of-friends", "als"],
        groups=["creator.language"],
        rounds=10,
        seeds=3,
    )
    print(results)

    followers = results.summary.query(
        "level == 'creator' and basis == 'total' and metric == 'gini'"
    )
    print("\nGini of follower counts at the end:")
    print(followers.pivot_table("value", "group", "arm").round(3))

    print(f"\nTables and figures are in {results.save()}")
