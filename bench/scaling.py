"""Checks that ten times the input takes about ten times the time and memory, and no more."""

from collections.abc import Sequence

from measure import Command, peak_bytes, run
from rows import Bench, print_heading, print_line, quantity
from workloads import SHAPES

# Tables that leave the cache, and buffers that double, make linear work grow somewhat more than tenfold.
MOST_GROWTH = 15


def commands_for(bench: Bench, shape: str, factor: int) -> dict[str, Command]:
    write_source, count = SHAPES[shape]
    source = bench.write(f"scaling-{factor}.s", write_source(bench.processor, factor * round(count * bench.size)))
    code_object = source.with_suffix(".hsaco")
    assemble = bench.wavesmith("as", source, "-o", code_object)
    run(assemble)
    return {"as": assemble, "dis": bench.wavesmith("dis", "-j1", code_object)}


def print_table(benches: Sequence[Bench]) -> bool:
    widths = (22, 9, 7, 20, 6, 24, 14)
    print_heading(("ten times", "processor", "command", "time", "growth", "memory", "growth"), widths)
    all_met = True
    for shape, (_, count) in SHAPES.items():
        for bench in benches:
            small, large = commands_for(bench, shape, 1), commands_for(bench, shape, 10)
            for name in small:
                cells = [f"{round(count * bench.size):,} {shape}", bench.processor, f"`{name}`"]
                times = bench.timer.best([small[name]], [large[name]])
                peaks: list[float] = [peak_bytes(small[name]), peak_bytes(large[name])]
                for (before, after), unit in ((times, "s"), (peaks, "B")):
                    is_met = after / before <= MOST_GROWTH
                    cells.append(f"{quantity(before, unit)} to {quantity(after, unit)}")
                    cells.append(f"{after / before:.1f}" + ("" if is_met else ": too much"))
                    all_met &= is_met
                print_line(cells, widths)
    return all_met
