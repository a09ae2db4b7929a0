"""Product tags, after Sun and others (2020): each product's commonest phrase on each of its category's topics."""
