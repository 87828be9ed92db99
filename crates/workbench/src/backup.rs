//! Backing the whole store up, and restoring it.

use std::path::Path;

use crate::{Node, Result};

impl Node {
    /// Gives how many rows it wrote.
    pub async fn back_up(&self, file: &Path) -> Result<u64> {
        Ok(self.store.back_up(file).await?)
    }

    /// Gives how many rows it read.
    pub async fn restore(&self, file: &Path) -> Result<u64> {
        Ok(self.store.restore(file).await?)
    }
}
