"""The shortest drive from Arad to Bucharest, on Russell and Norvig's map of Romania. cheapest: 418."""

from unmaze import Move

STRAIGHT_LINE = {  # to Bucharest
    "Arad": 366,
    "Bucharest": 0,
    "Craiova": 160,
    "Drobeta": 242,
    "Fagaras": 176,
    "Lugoj": 244,
    "Mehadia": 241,
    "Oradea": 380,
    "Pitesti": 100,
    "Rimnicu Vilcea": 193,
    "Sibiu": 253,
    "Timisoara": 329,
    "Zerind": 374,
}
ROADS = {city: {} for city in STRAIGHT_LINE}
for here, there, km in [
    ("Arad", "Sibiu", 140),
    ("Arad", "Timisoara", 118),
    ("Arad", "Zerind", 75),
    ("Bucharest", "Fagaras", 211),
    ("Bucharest", "Pitesti", 101),
    ("Craiova", "Drobeta", 120),
    ("Craiova", "Pitesti", 138),
    ("Craiova", "Rimnicu Vilcea", 146),
    ("Drobeta", "Mehadia", 75),
    ("Fagaras", "Sibiu", 99),
    ("Lugoj", "Mehadia", 70),
    ("Lugoj", "Timisoara", 111),
    ("Oradea", "Sibiu", 151),
    ("Oradea", "Zerind", 71),
    ("Pitesti", "Rimnicu Vilcea", 97),
    ("Rimnicu Vilcea", "Sibiu", 80),
]:
    ROADS[here][there] = ROADS[there][here] = km

start = "Arad"


def moves(city):
    for neighbour, km in ROADS[city].items():
        yield Move(neighbour, cost=km, label=f"{km} km")


def goal(city):
    return city == "Bucharest"


def heuristic(city):
    """No road is shorter than the straight line."""
    return STRAIGHT_LINE[city]
