"""Writes random programs for programs/hazards/stream_script.c, and judges them by brute force.

The oracle has no clocks and no ranges: it keeps every edge of the order and every element that an
operation uses, and searches the edges for each pair. `generate_streams.py SEED` prints one program.
"""

import copy
import random
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field

DEVICES, THREADS, STREAMS, EVENTS, BUFFERS, GRAPHS, NODES = 2, 2, 8, 4, 6, 2, 8
ELEMENTS, LEGACY, PER_THREAD = 4096, 0, 1
READ, WRITE, ATOMIC = range(3)
POOLED = (4, 5)  # buffer 0 lies on device 1, and the others on device 0
STEPS = 120


@dataclass(frozen=True)
class Use:
    kind: int
    buffer: Hashable
    elements: range | frozenset[int]

    def conflicts_with(self, other: "Use") -> bool:
        is_harmless = self.kind == other.kind != WRITE
        same_buffer = self.buffer == other.buffer
        return same_buffer and not is_harmless and not set(self.elements).isdisjoint(other.elements)


@dataclass(frozen=True)
class Place:
    """Where a step is made."""

    thread: int
    device: int
    stream: int

    @property
    def is_blocking(self) -> bool:
        return self.stream == PER_THREAD or self.stream % 2 == 0


@dataclass
class Oracle:
    """A vertex is a piece of work, or a moment of the host."""

    parents: list[list[int]] = field(default_factory=lambda: [[]])
    uses: dict[int, list[Use]] = field(default_factory=dict)
    work: list[tuple[int, Place]] = field(default_factory=list)
    host: int = 0
    last_of_stream: dict[Hashable, int] = field(default_factory=dict)
    events: dict[tuple[int, ...], int] = field(default_factory=dict)
    last_replay: dict[int, int] = field(default_factory=dict)
    has_race: bool = False

    def ancestors(self, vertex: int) -> set[int]:
        found: set[int] = set()
        stack = list(self.parents[vertex])
        while stack:
            if (parent := stack.pop()) not in found:
                found.add(parent)
                stack += self.parents[parent]
        return found

    def add_vertex(self, parents: list[int], uses: list[Use]) -> int:
        self.parents.append(parents)
        vertex = len(self.parents) - 1
        unordered = self.uses.keys() - self.ancestors(vertex) if uses else set()
        earlier = [use for other in unordered for use in self.uses[other]]
        self.has_race |= any(a.conflicts_with(b) for a in earlier for b in uses)
        self.uses[vertex] = uses
        return vertex

    @staticmethod
    def stream_key(place: Place) -> Hashable:
        return place.device, place.stream, place.thread if place.stream == PER_THREAD else None

    def queue(self, place: Place, uses: list[Use], *also_after: int) -> int:
        parents = [self.host, self.last_of_stream.get(self.stream_key(place), 0), *also_after]
        for vertex, other in self.work:
            both_block = place.is_blocking and other.is_blocking
            if (
                other.device == place.device
                and both_block
                and LEGACY in (place.stream, other.stream)
            ):
                parents.append(vertex)
        vertex = self.add_vertex(parents, uses)
        self.last_of_stream[self.stream_key(place)] = vertex
        self.work.append((vertex, place))
        return vertex

    def host_waits(self, *vertices: int) -> None:
        self.host = self.add_vertex([self.host, *vertices], [])


@dataclass
class Graph:
    uses: list[list[Use]]
    parents: list[list[int]]


@dataclass
class Program:
    oracle: Oracle = field(default_factory=Oracle)
    lines: list[str] = field(default_factory=list)
    lives: dict[int, int | None] = field(default_factory=lambda: dict.fromkeys(range(BUFFERS), 0))
    graphs: dict[int, Graph] = field(default_factory=dict)

    def emit(self, verb: str, place: Place, *numbers: int) -> None:
        self.lines.append(" ".join(map(str, [verb, *vars(place).values(), *numbers])))

    def use(self, kind: int, buffer: int, elements: range | frozenset[int]) -> Use:
        return Use(kind, (buffer, self.lives[buffer]), elements)

    def duplicate(self) -> "Program":
        oracle = Oracle(**{name: copy.copy(value) for name, value in vars(self.oracle).items()})
        return Program(oracle, list(self.lines), dict(self.lives), dict(self.graphs))


def pick_buffer(program: Program, place: Place, rng: random.Random) -> int:
    """A copy between devices on a default stream orders both, so copies stay on their device."""
    live = [buffer for buffer in range(1, BUFFERS) if program.lives[buffer] is not None]
    return 0 if place.device else rng.choice(live)


def pick_span(rng: random.Random, stride: int = 1) -> range:
    count = rng.choice([1, 7, 32, 100, 256, 700])
    last_start = ELEMENTS - count * stride
    start = rng.choice([rng.randrange(last_start), 256 * rng.randrange(last_start // 256)])
    return range(start, start + count * stride, stride)


def pick_kernel(program: Program, buffer: int, rng: random.Random) -> tuple[Use, list[int]]:
    kind, span = rng.choice([READ, WRITE, ATOMIC]), pick_span(rng, rng.choice([1, 1, 2]))
    blocks = rng.choice([1, 3, len(span) // 32 + 1])
    return program.use(kind, buffer, span), [kind, buffer, span.start, len(span), span.step, blocks]


def kernel(program: Program, place: Place, rng: random.Random) -> None:
    buffer = rng.choice([0, pick_buffer(program, Place(0, 0, 0), rng)])
    use, numbers = pick_kernel(program, buffer, rng)
    program.emit("kernel", place, *numbers)
    program.oracle.queue(place, [use])


def device_copy(program: Program, place: Place, rng: random.Random) -> None:
    target, source = pick_buffer(program, place, rng), pick_buffer(program, place, rng)
    span = pick_span(rng)
    start = rng.randrange(ELEMENTS - len(span))
    program.emit("copy", place, target, span.start, source, start, len(span))
    read = program.use(READ, source, range(start, start + len(span)))
    program.oracle.queue(place, [program.use(WRITE, target, span), read])


def rows(program: Program, place: Place, rng: random.Random) -> None:
    buffer, height = pick_buffer(program, place, rng), rng.randint(2, 12)
    pitch, width = rng.choice([128, 256]), rng.choice([16, 64])
    start = 16 * rng.randrange((ELEMENTS - height * pitch) // 16)
    program.emit("rows", place, buffer, start, pitch, width, height)
    elements = frozenset(start + y * pitch + x for y in range(height) for x in range(width))
    program.oracle.queue(place, [program.use(WRITE, buffer, elements)])


def synchronous_call(program: Program, place: Place, rng: random.Random) -> None:
    place = Place(place.thread, place.device, LEGACY)
    verb = rng.choice(["memset", "upload", "download"])
    buffer, span, oracle = pick_buffer(program, place, rng), pick_span(rng), program.oracle
    program.emit(verb, place, buffer, span.start, len(span))
    vertex = oracle.queue(place, [program.use(READ if verb == "download" else WRITE, buffer, span)])
    if verb != "memset":  # an upload this small is taken to arrive at once
        oracle.host_waits(vertex)


def allocate_or_release(program: Program, place: Place, rng: random.Random) -> None:
    place, buffer = Place(place.thread, 0, place.stream), rng.choice(POOLED)
    is_release = bool(program.lives[buffer])
    if not is_release:
        program.lives[buffer] = len(program.lines) + 1
    program.emit("release" if is_release else "allocate", place, buffer)
    program.oracle.queue(place, [program.use(WRITE, buffer, range(ELEMENTS))])
    if is_release:
        program.lives[buffer] = None


def record(program: Program, place: Place, rng: random.Random) -> None:
    event = place.device, rng.randrange(EVENTS)
    program.emit("record", place, *event)
    program.oracle.events[event] = program.oracle.queue(place, [])


def await_event(program: Program, place: Place, rng: random.Random) -> None:
    event = rng.choice([*program.oracle.events, (0, rng.randrange(EVENTS))])
    program.emit("await", place, *event)
    program.oracle.queue(place, [], program.oracle.events.get(event, 0))


def host_wait(program: Program, place: Place, rng: random.Random) -> None:
    oracle = program.oracle
    verb = rng.choices(["event-wait", "stream-wait", "context-wait", "free"], [6, 6, 1, 1])[0]
    if verb == "event-wait":
        event = place.device, rng.randrange(EVENTS)
        program.emit(verb, place, *event, rng.randrange(2))
        oracle.host_waits(oracle.events.get(event, 0))
        return
    program.emit(verb, place, rng.randrange(2))
    if verb == "stream-wait":
        oracle.host_waits(oracle.queue(place, []))
    else:
        oracle.host_waits(
            *(v for v, at in oracle.work if verb == "free" or at.device == place.device)
        )


def renew_stream(program: Program, place: Place, rng: random.Random) -> None:
    place = Place(place.thread, place.device, max(place.stream, PER_THREAD + 1))
    program.emit("renew", place)
    program.oracle.last_of_stream.pop(Oracle.stream_key(place), None)


def build_graph(program: Program, place: Place, index: int, rng: random.Random) -> Graph:
    graph = Graph([], [])
    program.emit("graph", place, index)
    for node in range(rng.randint(2, NODES)):
        if rng.random() < 0.25:
            program.emit("empty-node", place, index, node)
            graph.uses.append([])
        else:
            use, numbers = pick_kernel(program, rng.randint(1, 2), rng)
            program.emit("kernel-node", place, index, node, *numbers)
            graph.uses.append([use])
        graph.parents.append([parent for parent in range(node) if rng.random() < 0.35])
        for parent in graph.parents[node]:
            program.emit("edge", place, index, parent, node)
    program.emit("instantiate", place, index)
    return graph


def replay(program: Program, place: Place, rng: random.Random) -> None:
    place, index, oracle = (
        Place(place.thread, 0, place.stream),
        rng.randrange(GRAPHS),
        program.oracle,
    )
    if index not in program.graphs:
        program.graphs[index] = build_graph(program, place, index, rng)
    program.emit("replay", place, index)
    start = oracle.queue(place, [], oracle.last_replay.get(index, 0))
    vertices: list[int] = []
    graph = program.graphs[index]
    for uses, parents in zip(graph.uses, graph.parents, strict=True):
        vertices.append(oracle.add_vertex([start, *(vertices[node] for node in parents)], uses))
    oracle.last_replay[index] = oracle.queue(place, [], *vertices)


WEIGHTS: dict[Callable[[Program, Place, random.Random], None], int] = {
    kernel: 10,
    device_copy: 3,
    rows: 2,
    synchronous_call: 2,
    allocate_or_release: 2,
    record: 8,
    await_event: 10,
    host_wait: 3,
    renew_stream: 1,
    replay: 2,
}


Step = tuple[Callable[[Program, Place, random.Random], None], Place, random.Random]


def varied_steps(seed: int) -> Iterator[Step]:
    rng = random.Random(seed)
    streams = rng.sample(range(STREAMS), rng.randint(2, 5))
    for _ in range(STEPS):
        device = int(seed % 3 == 0 and rng.random() < 0.3)
        place = Place(rng.randrange(THREADS), device, rng.choice(streams))
        yield rng.choices(list(WEIGHTS), list(WEIGHTS.values()))[0], place, rng


def repeated_steps(seed: int) -> Iterator[Step]:
    """Each thread keeps to a stream and to a few launches, which become routine."""
    rng = random.Random(seed)
    streams = rng.sample([LEGACY, PER_THREAD, 2, 3], THREADS)
    for _ in range(STEPS):
        thread = rng.randrange(THREADS)
        place = Place(thread, 0, streams[thread])
        if rng.random() < 0.85:
            yield kernel, place, random.Random(f"{seed} {rng.randrange(3)}")
        else:
            yield rng.choice([record, await_event, host_wait]), place, rng


def generate(steps: Iterable[Step]) -> tuple[list[str], list[list[str]]]:
    """A correct program, and the programs that leave it with a step that races."""
    program, faulty = Program(), []
    for step, place, rng in steps:
        longer = program.duplicate()
        step(longer, place, rng)
        if longer.oracle.has_race:
            faulty.append(longer.lines)
        else:
            program = longer
    return program.lines, faulty


if __name__ == "__main__":
    print("\n".join(generate(varied_steps(int(sys.argv[1])))[0]))
