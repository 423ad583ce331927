"""Drawing results and events. Nothing here searches.

The events of a trace become a `Recording`. A `View` names a problem's states, and its `Board` draws them as
SVG (`view.py`). Still pictures and the player are both made from these parts, so the script in `player/`
knows no puzzle. All markup goes through `markup.py`, which escapes the user's text. `page.py` measures the
finished data, and cuts the largest recordings until the page is under 5 MB.

The user's `draw` and `grid` reach every view through a context variable in `choice.py`. A map is a board with
one piece (`maps.py`).
"""
