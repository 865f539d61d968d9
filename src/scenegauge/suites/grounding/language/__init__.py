"""From boxes to relations, from relations to sentences, and from a sentence back to its possible anchors."""
