"""Does a recommender amplify popularity bias, and does a re-ranker help? Copy this and edit it."""

import recloop

if __name__ == "__main__":
    # For your own log, add data="ratings.csv" or a DataFrame with user and item columns.
    results = recloop.run("item-to-user")
    print(results)

    change = results.compare("als+cp", "als")
    print("\nWhat CP changes in the lists of ALS:")
    print(change.query("level == 'item' and basis == 'exposure'").round(4).to_string(index=False))

    print(f"\nTables and figures are in {results.save()}")
