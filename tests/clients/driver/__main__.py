"""Runs a real coding client offline against a scripted model. docs/testing.md has its manual."""

import json
import sys

import isolation
import process
from clients import CLIENTS
from model import Model
from options import parse_options
from script import load_steps
from server import serving


def main() -> int:
    options = parse_options(sorted(CLIENTS))
    steps = load_steps(options.script)
    if not options.same_netns:
        isolation.restart_without_network()
    isolation.require_loopback_only()

    client = CLIENTS[options.client](options)
    model = Model(client, steps)
    environment = isolation.scratch_environment(options)
    with serving(model) as url:
        launch = client.launch(url)
        outcome = process.run(
            [str(options.program), *launch.arguments, *options.extra_arguments],
            launch.environment | environment,
            options.cwd,
            options.timeout,
        )

    if options.dump:
        options.dump.write_text(json.dumps(model.requests, indent=1))
    print(json.dumps({"client": options.client, **model.report(), **outcome}, indent=1))
    return 0 if model.requests and not outcome["timed_out"] else 1


if __name__ == "__main__":
    sys.exit(main())
