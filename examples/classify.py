"""Classifies a file, and prints its timeline:  python classify.py scenes.model street.wav"""

import sys

import soundmark

classifier = soundmark.load(sys.argv[1])
prediction = classifier.predict(sys.argv[2])
print(f"{prediction.label} ({prediction.confidence:.0%})")

for segment in classifier.scan(sys.argv[2]):
    print(f"{segment.start_s:.1f} s to {segment.end_s:.1f} s: {segment.label}, {segment.laeq_db} {segment.level_unit}")
