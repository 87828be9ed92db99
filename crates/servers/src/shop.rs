//! The demo's server: a small shop whose price list has a bug in it.
//!
//! The shop reads the list once at start-up, as any server reads its code, so a fix needs a
//! restart.

use std::path::Path;

use anyhow::Context;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServerHandler, ServiceExt, schemars, tool, tool_handler, tool_router};
use serde::Deserialize;
use serde_json::{Map, Value};

/// The price list, with one price written as text.
pub const BROKEN_PRICES: &str =
    "{\n  \"espresso\": 2.50,\n  \"flat-white\": \"4,20\",\n  \"tea\": 2.00\n}\n";
/// The text to replace in [`BROKEN_PRICES`], and its replacement.
pub const FIX: (&str, &str) = ("\"4,20\"", "4.20");

/// Serves MCP on the standard streams until the client leaves.
pub async fn serve(price_list: &Path) -> anyhow::Result<()> {
    let text = std::fs::read_to_string(price_list);
    let prices =
        text.map_err(anyhow::Error::from).and_then(|text| Ok(serde_json::from_str(&text)?));
    let prices = prices.with_context(|| format!("{} is not a price list", price_list.display()))?;
    Shop { prices }.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

struct Shop {
    prices: Map<String, Value>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Item {
    /// A name from the menu.
    item: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Order {
    /// A name from the menu.
    item: String,
    /// How many to order.
    quantity: u32,
}

#[tool_handler(name = "coffee-shop", version = "1.0.0")]
impl ServerHandler for Shop {}

#[tool_router]
impl Shop {
    #[tool(description = "List what the shop sells", annotations(read_only_hint = true))]
    fn list_menu(&self) -> String {
        self.prices.keys().map(String::as_str).collect::<Vec<_>>().join(", ")
    }

    #[tool(description = "Give the price of one item", annotations(read_only_hint = true))]
    fn get_price(&self, Parameters(Item { item }): Parameters<Item>) -> Result<String, String> {
        Ok(format!("{:.2}", self.price(&item)?))
    }

    #[tool(description = "Order an item from the menu", annotations(destructive_hint = false))]
    fn place_order(
        &self,
        Parameters(Order { item, quantity }): Parameters<Order>,
    ) -> Result<String, String> {
        let total = self.price(&item)? * f64::from(quantity);
        Ok(format!("Ordered {quantity} × {item} for {total:.2}."))
    }

    fn price(&self, item: &str) -> Result<f64, String> {
        let price =
            self.prices.get(item).ok_or_else(|| format!("There is no {item} on the menu."))?;
        price
            .as_f64()
            .ok_or_else(|| format!("The price of {item} is {price}, which is not a number."))
    }
}
