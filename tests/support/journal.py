"""Running a method's session in the test's own process."""


class _Journal:
    result = None

    def say(self, text):
        pass

    def watch(self):
        pass

    def ask(self, errand, values):
        return lambda: ""

    def finish(self, result):
        self.result = self.result or result


def measured(session):
    journal = _Journal()
    session.run(journal)
    return journal.result
