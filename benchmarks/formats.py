"""How often the processor's fastest number format gives the output that fp32 gives."""

from dataclasses import replace

from common import corrected, parser, print_header, print_row

from fstgec import build_pipeline
from fstgec.config import load_config
from fstgec.train.devsets import GleuSet


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--preset", default="neural")
    arguments.add_argument("--precision", default="auto")
    given = arguments.parse_args()
    dev, config = GleuSet(given.data / "dev/jfleg-dev.src"), load_config(given.preset)
    exact, fast = (
        corrected(
            build_pipeline(replace(config, search=replace(config.search, precision=name))), dev
        )
        for name in ("fp32", given.precision)
    )
    same = sum(one == other for one, other in zip(exact, fast, strict=True))
    print_header("Sentences", "The same", "GLEU in fp32", f"GLEU in {given.precision}")
    print_row(len(exact), same, dev.score(exact), dev.score(fast))


if __name__ == "__main__":
    main()
