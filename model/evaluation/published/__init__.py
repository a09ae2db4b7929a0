"""TBIP, BTM, dBTM and O-dBTM as their papers print them: one polarity per brand. For comparison only."""
