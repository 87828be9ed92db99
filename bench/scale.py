"""Measures writing, reading, export and import of a long session, and of a hundredth of it."""

import json
import sys
import time
from contextlib import ExitStack
from statistics import median
from subprocess import PIPE

from databases import new_folder
from figures import markdown
from filling import Progress, RecordingNode, start_server
from options import Options
from processes import memory_mib, peaks_until_exit, running, wait_for_rest
from staple import Staple
from summary import Summary

PAGE_LOADS = 9

# Each row's heading, and its cell.
Column = dict[str, str]


def _writing(tenth: str, began: Progress, ended: Progress) -> Column:
    events = ended.events - began.events
    # A short session can pass both ends of a tenth in one batch.
    rate = events and f"{events / (ended.seconds - began.seconds):,.0f}"
    cost = events and f"{(ended.cpu_seconds - began.cpu_seconds) / events * 1e6:.1f}"
    return {
        f"{tenth} tenth: events/s": rate or "",
        f"{tenth} tenth: processor µs an event": cost or "",
        f"{tenth} tenth: resident MiB": f"{ended.resident_mib:.1f}",
    }


def _page_load(node: RecordingNode, items: str, query: str) -> str:
    times = []
    for _ in range(PAGE_LOADS):
        began = time.monotonic()
        page = node.read(f"/{items}?{query}")
        times.append((time.monotonic() - began) * 1e3)
    if not json.loads(page)[items]:
        return "no rows"
    return f"{times[0]:.1f}; {median(times):.1f}"


def _record(staple: Staple, events: int) -> Column:
    with ExitStack() as stack:
        node = RecordingNode(stack, staple, start_server(stack))
        marks = node.fill([1, events // 10, events - events // 10, events])
        wait_for_rest([node.process])
        pages = {
            "Newest": ("attempts", ""),
            "Middle": ("attempts", f"before={events // 2}"),
            "Failed rows": ("attempts", "problems=true"),
            "Problems": ("problems", "all=true"),
        }
        return {
            **_writing("First", *marks[:2]),
            **_writing("Last", *marks[2:]),
            **{
                f"{name} page, ms: first; median": _page_load(node, *page)
                for name, page in pages.items()
            },
            "Node: peak MiB": f"{memory_mib(node.process, 'VmHWM'):.1f}",
        }


def _transfer(source: Staple, copy: Staple) -> Column:
    began = time.monotonic()
    with (
        running([source.binary, "export"], stdout=PIPE, env=source.environment) as exporting,
        running(
            [copy.binary, "import", "-"], stdin=exporting.stdout, env=copy.environment
        ) as importing,
    ):
        # Or an import that fails would leave the export waiting for a reader.
        exporting.stdout.close()
        export_mib, import_mib = peaks_until_exit([exporting, importing])
    if exporting.returncode or importing.returncode:
        raise SystemExit("error: The export or the import failed.")
    return {
        "Export: peak MiB": f"{export_mib:.1f}",
        "Import: peak MiB": f"{import_mib:.1f}",
        "Export into import: seconds": f"{time.monotonic() - began:.1f}",
    }


def _measure(options: Options, summary: Summary, events: int) -> Column:
    with ExitStack() as stack:
        source, copy = (Staple(options.staple, new_folder(stack)) for _ in range(2))
        print(f"Recording {events:,} events", file=sys.stderr)
        recording = _record(source, events)
        [session] = source.read("sessions")
        if dropped := source.recording().dropped:
            summary.failures.append(f"Staple dropped {dropped:,} events on the way to {events:,}.")
        print(f"Exporting and importing {session['events']:,} events", file=sys.stderr)
        transfer = _transfer(source, copy)
        if copy.read("sessions")[0]["events"] != session["events"]:
            summary.failures.append("The import has another number of events than the export.")
        return {
            "Events stored": f"{session['events']:,}",
            "Store, MiB": f"{(source.home / 'staple.db').stat().st_size / 2**20:,.0f}",
            **recording,
            **transfer,
        }


def run(options: Options, summary: Summary) -> None:
    sizes = [options.events // 100, options.events]
    short, long = (_measure(options, summary, events) for events in sizes)
    rows = [[heading, short[heading], long[heading]] for heading in long]
    print(f"\n{markdown(['Scale', *(f'{events:,} events' for events in sizes)], rows)}")
