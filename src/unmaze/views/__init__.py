"""Drawing results and events. Nothing here searches."""
