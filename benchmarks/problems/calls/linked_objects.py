"""300,000 objects that refer to each other. explore: 300000 states."""


class Room:
    def __init__(self):
        self.doors = []


ROOMS = [Room() for _ in range(300_000)]
for at, room in enumerate(ROOMS):
    room.doors += [ROOMS[(2 * at + 1) % len(ROOMS)], ROOMS[(at + 7) % len(ROOMS)]]
start, goal = ROOMS[0], None


def moves(room):
    return room.doors
