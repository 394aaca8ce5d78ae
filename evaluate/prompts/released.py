"""The digest of every default prompt that has been released. When you reword one, add its digest; remove none."""

RELEASED = {
    "en": {
        "system_prompt": ["e23711b106370447"],
        "photo_prompt": ["7abe1d9deed4fc42"],
        "exam_prompt_template": ["b6bcabb7efd94516"],
        "verifier_system_prompt": ["2f55b3b72c38cc5c"],
        "verifier_prompt_template": ["a3e3ff39177289f1"],
        "process_eval_prompt_template": ["a9e292e4ec83d01e"],
    },
    "zh": {
        "system_prompt": ["779127575bb81636"],
        "photo_prompt": ["4a42207d063f80c6"],
        "exam_prompt_template": ["40b4a05ac7113c66"],
        "verifier_system_prompt": ["75b54b20699d21f5"],
        "verifier_prompt_template": ["0b397bcf58e674f7"],
        "process_eval_prompt_template": ["7a2da7248ba6ddab"],
    },
}
