//! Steps through a syntax tree that may lack any part.

use tree_sitter::Node;

pub trait Syntax<'a> {
    fn field(self, name: &str) -> Option<Node<'a>>;
    fn fields(self, name: &str) -> Vec<Node<'a>>;
    /// The named children, without comments.
    fn parts(self) -> Vec<Node<'a>>;
    fn first(self) -> Option<Node<'a>>;
    fn is(self, kind: &str) -> bool;
}

impl<'a, N: Into<Option<Node<'a>>>> Syntax<'a> for N {
    fn field(self, name: &str) -> Option<Node<'a>> {
        self.into()?.child_by_field_name(name)
    }

    fn fields(self, name: &str) -> Vec<Node<'a>> {
        let Some(node) = self.into() else { return Vec::new() };
        node.children_by_field_name(name, &mut node.walk()).filter(Node::is_named).collect()
    }

    fn parts(self) -> Vec<Node<'a>> {
        let Some(node) = self.into().filter(|node| node.named_child_count() > 0) else {
            return Vec::new();
        };
        let is_code = |child: &Node| !child.is_extra() || child.is_error();
        node.named_children(&mut node.walk()).filter(is_code).collect()
    }

    fn first(self) -> Option<Node<'a>> {
        self.into()?.named_child(0)
    }

    fn is(self, kind: &str) -> bool {
        self.into().is_some_and(|node| node.kind() == kind)
    }
}
