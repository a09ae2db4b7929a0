"""Tools for chat assistants, served by the Model Context Protocol."""
