"""The digest of every default prompt that has been released. When you reword one, add its digest; remove none."""

RELEASED = {
    "en": {
        "system_prompt": ["e23711b106370447"],
        "photo_prompt": ["7abe1d9deed4fc42"],
        "exam_prompt_template": ["b6bcabb7efd94516"],
        "verifier_system_prompt": ["2f55b3b72c38cc5c"],
        "verifier_prompt_template": ["a3e3ff39177289f1", "df8cf438bde8d51f"],
        "reader_prompt_template": ["6d85f03a06900406"],
        "process_eval_prompt_template": ["a9e292e4ec83d01e", "9bdd8c3ed86c8aa5"],
        "scheme_prompt_template": ["81afaa3ce35111db"],
        "steps_prompt_template": ["107e4f621c7e82e9"],
    },
    "zh": {
        "system_prompt": ["779127575bb81636"],
        "photo_prompt": ["4a42207d063f80c6"],
        "exam_prompt_template": ["40b4a05ac7113c66"],
        "verifier_system_prompt": ["75b54b20699d21f5"],
        "verifier_prompt_template": ["0b397bcf58e674f7", "cf6041b51fc261e1"],
        "reader_prompt_template": ["9de30e853f7698e6"],
        "process_eval_prompt_template": ["7a2da7248ba6ddab", "050e9a5ac184ccc0"],
        "scheme_prompt_template": ["8602528a7d6d9b70"],
        "steps_prompt_template": ["bae3623f7406a0e3"],
    },
}
