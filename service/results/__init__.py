"""What follows from reviews and readings: scores, alerts, drivers, topics and analyses."""
