"""Product tags, after Sun and others (2020): each product's most telling phrase on each of its category's topics."""
