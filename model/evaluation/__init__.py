"""How far the model can be trusted on a market: replays with ratings hidden, baselines and measures."""
