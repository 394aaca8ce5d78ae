"""The fields of a parsed question, and its usual points. Edit this file, or name a copy of it with `--fields`.

Rules fill the first six. Add a field, with a sentence that says what it holds, and `--model` extracts it for every
question. For example:

    "难度": "An integer from 1 (routine) to 5 (the hardest on a paper).",
"""

target_items = {
    "题型": "The kind of question: 选择题, 填空题, 解答题 or 证明题.",
    "分值": "The question's points.",
    "题目": "The question as printed, with its options and sub-questions, and without its key or solution.",
    "答案": "The final answers, one string for each part. The letters of a choice are one string.",
    "解答": "The worked solution as printed.",
    "图像": "The question's figures.",
    "考点": "One to four syllabus topics that the question tests, in its own language, separated by semicolons.",
}

# A question whose paper prints no points gets these, and `"points_assumed": true`. 多选题 is a choice whose section or
# key allows several options. The row "" is for any other subject.
usual_points = {
    "math": {"选择题": 5, "多选题": 6, "填空题": 5, "解答题": 15, "证明题": 15},
    "physics": {"选择题": 4, "多选题": 6, "填空题": 6, "解答题": 12, "证明题": 12},
    "chemistry": {"选择题": 3, "多选题": 4, "填空题": 6, "解答题": 14, "证明题": 14},
    "biology": {"选择题": 2, "多选题": 3, "填空题": 6, "解答题": 12, "证明题": 12},
    "": {"选择题": 4, "多选题": 5, "填空题": 5, "解答题": 12, "证明题": 12},
}
