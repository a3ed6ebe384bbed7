"""`drums RHYTHM.wav --timbre KIT.wav -o OUT.wav`"""

import argparse
import logging
from pathlib import Path

from groove_daemon.cli.options import add_seed
from groove_models.drums.options import USUAL_BPM, Correction, Options, checked_bpm
from groove_models.errors import InputError
from groove_models.files import check_outputs, unused

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "rhythm", type=Path, metavar="RHYTHM.wav", help="beatboxing, taps or another drum track"
    )
    parser.add_argument(
        "--timbre", type=Path, required=True, metavar="KIT.wav", help="a few seconds of the kit"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.wav")
    parser.add_argument(
        "--midi",
        type=Path,
        nargs="?",
        const=True,
        metavar="OUT.mid",
        help="also write the hits (with no name: a new file beside the output)",
    )
    parser.add_argument(
        "--bpm",
        type=float,
        default=USUAL_BPM,
        help="the MIDI file's tempo: give your project's (120)",
    )
    parser.add_argument(
        "--examples",
        type=Path,
        nargs="+",
        default=[],
        metavar="FILE",
        help="your own sounds: a recording of kicks, then snares, then hi-hats; files or a folder "
        "named by drum; or a profile whose microphone has examples",
    )
    parser.add_argument(
        "--correct",
        action="append",
        default=[],
        metavar="SECONDS=DRUM",
        help="what the hit at that time is, as in 1.25=snare or 3=none; hits like it follow",
    )
    add_sampling_arguments(parser)
    parser.add_argument(
        "--method",
        choices=("flow", "plain"),
        default="flow",
        help="plain is the baseline: detect, classify, trigger samples (default: flow)",
    )
    parser.add_argument("--model", type=Path, help="from `train drums` (default: the shipped one)")
    parser.add_argument(
        "--performer-model", type=Path, metavar="MODEL", help="from `train performer`"
    )
    parser.add_argument(
        "--separator-model", type=Path, metavar="MODEL", help="from `train separator`"
    )


def add_sampling_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--steps", type=int, default=Options.steps, help="of Euler sampling (default: %(default)s)"
    )
    parser.add_argument(
        "--guidance",
        type=float,
        default=Options.guidance,
        help="how closely to follow the rhythm prompt; at 0 only its timing (default: %(default)s)",
    )
    add_seed(parser)


def run(args: argparse.Namespace) -> None:
    from groove_models.audio import files

    options = Options(args.steps, args.guidance, args.seed)
    files.check_output(args.output)
    midi_path = _midi_path(args)
    corrections = [Correction.parse(text) for text in args.correct]
    examples = [file for given in args.examples for file in _example_files(given)]
    models = [args.model, args.performer_model, args.separator_model]
    check_outputs([args.output, midi_path], [args.rhythm, args.timbre, *models, *examples])
    for prompt in (args.rhythm, args.timbre):
        files.sample_rate(prompt)  # a bad file is refused before torch takes its second to load
    for option in ("model", "performer_model", "separator_model", "examples", "correct"):
        if getattr(args, option) and args.method == "plain":
            name = option.replace("_", "-")
            raise InputError(f"--{name} is for the flow; --method plain has no use for it")
    if examples and options.guidance < 1:
        raise InputError("with --guidance below 1 the model chooses the drums, and not --examples")

    import torch

    from groove_models.drums import conversion, methods, midi_file

    torch.set_num_threads(1)  # the networks are too small to share out, and the DAW needs the rest
    method: methods.Method
    if args.method == "plain":
        method = methods.PlainMethod()
    else:
        method = methods.FlowMethod(
            args.model, options, examples, corrections, args.performer_model, args.separator_model
        )
    strikes = conversion.convert(method, args.rhythm, args.timbre, args.output, _say_progress)
    if midi_path:
        midi_file.write(midi_path, strikes, args.bpm)
        log.info("wrote %s", midi_path)
    if not strikes:
        log.warning("%s: the rhythm prompt has no hits, so the output is silent", args.rhythm)
    log.info("wrote %s: %s", args.output, conversion.summary(strikes))


def _example_files(given: Path) -> list[Path]:
    if given.suffix.lower() not in (".yaml", ".yml"):
        return [given]
    from groove_daemon.profile.loader import locate
    from groove_daemon.runtime.paths import state_folder
    from groove_daemon.services.audio.example_files import saved_examples

    if not (saved := saved_examples(state_folder(locate(str(given))))):
        raise InputError(f"{given}: its microphone has no examples; give it some with mic.learn")
    return saved


def _say_progress(done: float) -> None:
    log.info("drums: %d%%", 100 * done)


def _midi_path(args: argparse.Namespace) -> Path | None:
    checked_bpm(args.bpm)
    path = unused(args.output.with_suffix(".mid")) if args.midi is True else args.midi
    if path and path.suffix.lower() not in (".mid", ".midi"):
        raise InputError(f"cannot write {path}: a MIDI file's name must end in .mid or .midi")
    return path
