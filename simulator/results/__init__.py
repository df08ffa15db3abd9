"""What a study produces: its runs, their summary and the folder that holds them."""
