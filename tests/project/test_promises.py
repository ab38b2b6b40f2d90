from tests.project.promises import offered, promised


def test_every_promised_command_option_route_setting_and_python_name_is_still_there():
    assert sorted(promised() - offered()) == []


def test_every_new_name_is_promised_on_purpose():
    assert sorted(offered() - promised()) == [], "To promise these, run: python -m tests.project.promises"
