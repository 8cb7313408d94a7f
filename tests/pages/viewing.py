from pathlib import Path

SCREENS = [(390, 844), (1280, 720), (1920, 1080)]
NASTY = "</script><b>"


def faults_in_view(page):
    if getattr(page, "parent_frame", None):  # a browser lays out a frame once it is in view
        page.frame_element().scroll_into_view_if_needed()
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    page.wait_for_function("() => document.getElementById('count').value")
    return page.evaluate((Path(__file__).parent / "faults_in_view.js").read_text())


def position(page):
    return int(page.input_value("#scrub"))


def last_frame(page):
    return int(page.get_attribute("#scrub", "max"))


def go_to(page, frame):
    page.fill("#scrub", str(frame))
