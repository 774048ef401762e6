"""Write images.hpp beside this script: the images that the digit classifier has never seen."""

from pathlib import Path

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

HEADER = """\
// The images that digits.tflite was not trained on, written by write_images.py.
//
// From "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak, UCI Machine
// Learning Repository, under CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/).
#pragma once

namespace images {{

struct Image {{
  int label;
  const char* pixels;  // 8 rows of 8, from 'a' for 0 to 'q' for 16.
}};

inline constexpr Image kImages[] = {{
{rows}}};

}}  // namespace images
"""


def main() -> None:
    images, labels = load_digits(return_X_y=True)
    # As in ../digits/train.py.
    _, images, _, labels = train_test_split(
        images, labels, test_size=0.2, random_state=0, stratify=labels
    )
    letters = ["".join(chr(ord("a") + int(pixel)) for pixel in image) for image in images]
    rows = [f'    {{{label}, "{text}"}},\n' for label, text in zip(labels, letters, strict=True)]
    Path(__file__).with_name("images.hpp").write_text(HEADER.format(rows="".join(rows)))


if __name__ == "__main__":
    main()
