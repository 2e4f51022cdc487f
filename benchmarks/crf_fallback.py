"""Times the CRF's loss with gradient on its fast path and on its slow one.

python benchmarks/crf_fallback.py
"""

import numpy as np

from jaxslu.profiling import crf, timing

SHAPES = crf.Shape(32, 16, 24), crf.Shape(64, 24, 121)


def milliseconds(inputs):
    program = timing.compile_program(crf.loss_and_gradient, inputs)
    program.run()
    return 1000 * timing.seconds_per_call(program.run, 1)


def main():
    print("| Shape | Fast path, ms | Slow path, ms |\n|---|--:|--:|")
    for shape in SHAPES:
        inputs = crf.random_inputs(shape, bio=True)
        fast = milliseconds(inputs)
        # One row whose labels permit no path sends the whole batch through log space.
        allowed = np.copy(inputs.allowed)
        allowed[0, 0] = False
        print(f"| {shape} | {fast:.2f} | {milliseconds(inputs._replace(allowed=allowed)):.1f} |")


if __name__ == "__main__":
    main()
