"""The compiled steps of growing trees and predicting with them."""
