// swift-tools-version:5.9
// libopkiln, reduced to one product. Add this folder to an app as a local package, and `import opkiln`.
import PackageDescription

let sources: [String] = [
    // @SOURCES@
]

let unused: [String] = [
    // @UNUSED@
]

let flags: [String] = [
    // @FLAGS@
]

let package = Package(
    name: "opkiln",
    platforms: [.iOS(.v13), .macOS(.v11)],
    products: [.library(name: "opkiln", targets: ["opkiln"])],
    targets: [
        .target(
            name: "opkiln",
            path: "kernels",
            exclude: unused,
            sources: sources,
            resources: [.copy("apple/PrivacyInfo.xcprivacy")],
            publicHeadersPath: "include",
            cxxSettings: [
                .headerSearchPath("."),
                .headerSearchPath("../include"),
                .headerSearchPath("../third_party"),
                .unsafeFlags(flags),
            ]
        )
    ],
    cxxLanguageStandard: .cxx20
)
