//! Comparing a query with stored vectors.

use pulp::Arch;

/// The dot product of `query` with each row. The rows lie end to end, and are as long as it is.
pub fn dot_products(rows: &[i8], query: &[i16]) -> Vec<i32> {
    let rows = rows.chunks_exact(query.len());
    let mut products = vec![0; rows.len()];
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for (row, product) in rows.zip(&mut products) {
                let mut sum = 0;
                for (&x, &y) in row.iter().zip(query) {
                    sum += i32::from(x) * i32::from(y);
                }
                *product = sum;
            }
        },
    );
    products
}
