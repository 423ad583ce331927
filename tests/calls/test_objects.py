"""Instances in a whole call, which may hold one another to any depth."""

from transparent import check


def test_objects_hold_their_parents_their_children_and_themselves():
    source = """
        class Node:
            def __init__(self, value, parent=None):
                self.value, self.parent, self.children = value, parent, {}
                self.left = self.right = self

        class Leaf(Node):
            def __len__(self):
                return self.value

        def size(node):
            return 1 + sum(size(child) for child in node.children.values())

        def main(n):
            node = root = Node(0)
            for value in range(1, n):
                node.children[value] = child = (Node if value % 3 else Leaf)(value, node)
                child.left, child.right = root.left, root
                root.left.right = child
                root.left = node = child
            path = []
            while node.parent:
                path.append(node.value)
                node = node.parent
            return path, size(root), node is root, root.right.right.value, root.left == root, root in {node}
    """
    check(source, "main(30)")
