"""A seeded source of choices."""

import copy
import random


class Dice(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def pick(self, *options):
        return copy.deepcopy(self.choice(options))

    def word(self, options):
        """One of the words in a text."""
        return self.choice(options.split())

    def some(self, probability, **members):
        """Each member, with that probability."""
        return {name: value for name, value in members.items() if self.chance(probability)}

    def times(self, least, most, make):
        return [make() for _ in range(self.randint(least, most))]

    def slip(self, text, alphabet, probability=0.15):
        """The text, now and then with one character added, dropped or replaced."""
        if not self.chance(probability):
            return text
        at = self.randint(0, len(text))
        return text[:at] + self.pick("", *alphabet) + text[at + self.randint(0, 1) :]
