"""Timelines of work that overlaps, read by the rules that Perfetto has for slices and flows."""

import json
import signal
import unittest
from collections import defaultdict

from support import Case

DEFINITIONS = """
    Executable=web
    Defaults NoEnv
    TraceEntry=Trc_request_Entry Args=id:key Template="request %d"
    TraceExit=Trc_request_Exit Args=id:key Template="done %d"
    TraceEntry=Trc_serve_Entry Template="serve"
    TraceExit=Trc_serve_Exit Template="served"
    TraceEvent=Trc_step Args=id:key Template="step %d"
    TraceEvent=Trc_socket Args=fd:key Template="socket %d"
    TraceSpan=Trc_query Args=id:key Template="query %d"
"""
PROGRAM = """
#include "ut_web.h"
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

typedef __typeof__(Trc_query_begin()) Span;

static void *finish(void *unused)
{
    Trc_step(1);
    Trc_request_Exit(1);
    return unused;
}

static void at_random(void)
{
    Span spans[8];
    int open[8] = {0};
    for (int i = 0; i < 8; i++)
        spans[i] = Trc_query_begin();
    for (int i = 1; i < 3000; i++) {
        int span = rand() % 8, request = rand() % 8;
        Trc_serve_Entry();
        Trc_query(spans[span], i / 4);
        spans[span] = Trc_query_begin();
        Trc_serve_Exit();
        if (open[request])
            Trc_request_Exit(open[request]);
        Trc_request_Entry(open[request] = i);
    }
}

static void nested(void)
{
    Span outer = Trc_query_begin();
    usleep(1);
    for (int i = 0; i < 1500; i++) {
        Span inner = Trc_query_begin();
        Trc_query(inner, i);
        usleep(1);
    }
    Trc_query(outer, -1);
}

static void across_threads(void)
{
    pthread_t thread;
    Span span = Trc_query_begin();
    usleep(1);
    Trc_request_Entry(1);
    Trc_request_Entry(2);
    Trc_socket(1);
    pthread_create(&thread, NULL, finish, NULL);
    pthread_join(thread, NULL);
    Trc_query(span, 1);
    raise(SIGABRT);
}

int main(int count, char **words)
{
    char mode = *words[count - 1];
    (mode == 'r' ? at_random : mode == 'n' ? nested : across_threads)();
}
"""


def track(event):
    return event["pid"], event["tid"]


def start(event):
    return round(event["ts"] * 1000)


class TimelineTest(Case):
    def record(self, mode, status=0):
        self.tdfc("compile", self.write("web.tdf", DEFINITIONS))
        source = self.write("web.c", PROGRAM)
        self.build_native("-D_DEFAULT_SOURCE", "-pthread", source, "ut_web.c", output="web")
        settings = {"TDF_TRACE": "all", "TDF_TRACE_FILE": "t.trace", "TDF_TRACE_RING": "1M"}
        self.run_program("./web", mode, env=settings, status=status)

    def load(self, *traces):
        """Sets `names` by track, `slices` with their ends, and `arrows` between those."""
        events = json.loads(self.tdfc("decode", "--format=perfetto", *traces).stdout)["traceEvents"]
        self.processes, self.names, self.slices, self.arrows = {}, {}, [], []
        stacks, flows, latest = defaultdict(list), {}, {}
        for event in sorted(events, key=start):
            stack, phase = stacks[track(event)], event["ph"]
            if event.get("name") == "process_name":
                self.assertNotIn(event["pid"], self.processes)
                self.processes[event["pid"]] = event["args"]["name"]
            elif phase == "M":
                self.assertNotIn(event["tid"], [tid for _, tid in self.names])
                self.names[track(event)] = event["args"]["name"]
            elif phase == "E":
                stack[-1]["args"].update(event["args"])
                stack.pop()["end"] = start(event)
            elif phase in "stf":
                here = latest[track(event)]
                self.assertEqual((start(here), event["id"] in flows), (start(event), phase != "s"))
                if phase != "s":
                    self.arrows.append((flows[event["id"]], here))
                flows[event["id"]] = here
            else:
                event["end"] = start(event) + round(event.get("dur", 0) * 1000)
                self.slices.append(event)
                latest[track(event)] = event
                stack.extend([event] if phase == "B" else [])
        self.assertFalse(any(stacks.values()))

    def named(self, name):
        return [event for event in self.slices if event["name"] == name]

    def test_no_slices_cross_and_lanes_are_used_again(self):
        self.record("random")
        self.load("t.trace")
        ends = defaultdict(list)
        for event in self.slices:
            around = ends[track(event)]
            while around and around[-1] <= start(event):
                around.pop()
            self.assertLessEqual(event["end"], min(around, default=event["end"]))
            around.append(event["end"])
        self.assertEqual(len(self.named("Trc_query")), 2999)
        self.assertLess(len({track(event) for event in self.named("Trc_query")}), 300)
        self.assertEqual(len({track(event) for event in self.named("Trc_request")}), 8)
        for event in self.named("Trc_request"):
            if not event["args"].get("unfinished"):
                self.assertEqual(event["args"]["values"], event["args"]["exit_values"])
        self.assertGreater(len(self.arrows), 2000)

    def test_spans_within_a_span_share_its_lane(self):
        self.record("nested")
        self.load("t.trace")
        lanes = [self.names[track(event)] for event in self.named("Trc_query")]
        self.assertEqual(lanes, ["web spans"] * 1501)

    def test_real_ids_keys_and_the_crash(self):
        self.record("threads", status=-signal.SIGABRT)
        entries = self.tdfc_json("decode", "t.trace")
        pid = entries[0]["pid"]
        other = next(int(e["thread"], 16) for e in entries if e.get("name") == "Trc_step")
        self.load("t.trace")
        self.assertEqual(self.processes, {pid: "web [SIGABRT]"})
        self.assertEqual((self.names[pid, pid], self.names[pid, other]), ("web [SIGABRT]", "web"))
        first, second = self.named("Trc_request")
        self.assertEqual((first["args"]["tid"], first["args"]["exit_tid"]), (pid, other))
        self.assertEqual(self.names[track(second)], "Trc_request by key #2")
        self.assertTrue(second["args"]["unfinished"])
        self.assertGreaterEqual(second["end"], start(*self.named("crash")))
        links = [("query 1", "request 1"), ("request 1", "step 1")]
        self.assertEqual([tuple(e["args"]["message"] for e in a) for a in self.arrows], links)

        self.write("u.trace", (self.dir / "t.trace").read_bytes())
        self.load("t.trace", "u.trace")
        self.assertEqual(
            list(self.processes.values()),
            ["web in t.trace [SIGABRT]", f"web ({pid}) in u.trace [SIGABRT]"],
        )
        self.assertIn(f"web ({other})", self.names.values())
        self.assertEqual([a["pid"] == b["pid"] for a, b in self.arrows], [True] * 4)


if __name__ == "__main__":
    unittest.main()
