"""The mathematics: arrays and text in, arrays out."""
