"""How strong should a re-ranker be? A sweep over two of its options. Copy this and edit it."""

import recloop

if __name__ == "__main__":
    # Stop it whenever you like, or add values or seeds: only the missing runs are done.
    results = recloop.sweep(
        grid={"rerankers.hybrid.price": [0, 0.1, 0.3], "rerankers.hybrid.weight": [0.5, 0.9]},
        arms=["als", "als+hybrid"],
        baseline="als",
        rounds=10,
        seeds=4,
    )
    print(results)

    print("\nThe cases that no other beats on both Gini and engagement:")
    front = results.trade_off().query("engagement_front")
    print(front[["case", "value", "engagement", "utility"]].round(3).to_string(index=False))

    print(f"\nTables and figures, with the heat maps, are in {results.folder}")
