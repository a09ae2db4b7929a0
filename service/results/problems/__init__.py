"""Problems: what is wrong or wanted, in the customers' own words, counted and ranked."""
