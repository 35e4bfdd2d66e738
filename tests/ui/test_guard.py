import subprocess
import sys

# Without the guard, the widget and the item each end the process with signal 11.
SCRIPT = """
import sys
from PySide6.QtCore import QRectF, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import *
from sidebench.ui.application import create_application

class Early(QWidget):
    def paintEvent(self, event):
        painter = QPainter(self)
        raise ValueError("widget")

application = create_application()
errors = []
sys.excepthook = lambda kind, error, trace: errors.append(error)

class Deaf(QWidget):
    def event(self, event):
        raise ValueError("event")

class Item(QGraphicsItem):
    def boundingRect(self):
        return QRectF(0, 0, 9, 9)

    def paint(self, painter, option, widget=None):
        raise ValueError("item")

class Delegate(QStyledItemDelegate):
    def paint(self, painter, option, index):
        raise ValueError("delegate")

scene, table, items = QGraphicsScene(), QTableWidget(2, 2), [Item(), Item()]
for item in items:
    scene.addItem(item)
table.setItemDelegate(Delegate(table))
widgets = [Early(), Deaf(), QGraphicsView(scene), table]
for widget in widgets:
    widget.show()
    widget.grab()
QTimer.singleShot(50, lambda: application.exit(0))
application.exec()
print(*sorted(set(map(str, errors))))
"""


def test_a_failing_override_is_reported_and_the_process_lives():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == (0, "delegate event item widget\n")
