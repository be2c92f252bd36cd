//! Finding things again: recall, search by words and by meaning, and the code graph.

mod code_graph;
mod embeddings;
mod file_inspection;
mod model_downloads;
mod recall;
mod search_index;
mod solutions;
