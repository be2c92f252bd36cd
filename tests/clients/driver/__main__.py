"""Runs a real coding client offline against a scripted model. docs/testing.md has its manual."""

import json
import sys

import isolation
import process
import terminal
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
        environment = launch.environment | environment
        arguments = [*launch.arguments, *options.extra_arguments]
        carry_on = ["malote", "continue", options.client]
        if options.interactive:
            client.skip_first_screens(url)
            outcome = terminal.run(
                carry_on, environment, options.cwd, options.timeout, lambda: bool(model.tools)
            )
        else:
            start = [*carry_on, "--"] if options.through_continue else [str(options.program)]
            outcome = process.run([*start, *arguments], environment, options.cwd, options.timeout)

    if options.dump:
        options.dump.write_text(json.dumps(model.requests, indent=1))
    print(json.dumps({"client": options.client, **model.report(), **outcome}, indent=1))
    return 0 if model.requests and not outcome["timed_out"] else 1


if __name__ == "__main__":
    sys.exit(main())
