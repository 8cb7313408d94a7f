"""Exam variants: different questions on one network, with numbers that suit working by hand."""

from neurosim.exams.exam import Exam
from neurosim.exams.variant import Variant

__all__ = ["Exam", "Variant"]
