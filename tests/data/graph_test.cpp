#include "data/graph.hpp"

#include "data/reading.hpp"

namespace andon::testing {
namespace {

class Graphs : public Reading {
 protected:
  /// "a>b*2 b-c": each link once, with its way and any weight but 1.
  std::string links(const std::string& edges, const std::optional<std::string>& nodes = {}) {
    warnings.clear();
    ReadOptions options;
    if (nodes) options.edges = folder.write("edges.csv", edges);
    data = read_graph(folder.write("data.csv", nodes.value_or(edges)), options, nullptr, collecting(warnings));
    const Graph& graph = data.graph;
    std::string text;
    for (std::size_t node = 0; node < graph.nodes(); ++node) {
      for (std::size_t at = graph.offsets[node]; at < graph.offsets[node + 1]; ++at) {
        if (graph.ends[at] < node) continue;
        text += fmt::format("{}{}{}{}{}", text.empty() ? "" : " ", data.nodes.ids[node], " ><-"[graph.ways[at]],
                            data.nodes.ids[graph.ends[at]],
                            graph.weights[at] == 1 ? "" : fmt::format("*{}", graph.weights[at]));
      }
    }
    return text;
  }

  GraphData data;
};

TEST_F(Graphs, AListThatIsMirroredOrInIdOrderIsUndirected) {
  EXPECT_EQ(links("source,target\na,b\nb,c\n"), "a-b b-c");
  EXPECT_EQ(links("source,target\na,b\nb,a\nc,b\nb,c\n"), "a-b b-c");
  EXPECT_EQ(links("source,target\n9,10\n10,11\n"), "9-10 10-11");
  EXPECT_EQ(data.graph.style, LinkStyle{});
  EXPECT_EQ(links("source,target\na,b\nc,b\nc,d\nd,c\n"), "a>b b<c c-d*2");
  EXPECT_TRUE(data.graph.style.directed);
}

TEST_F(Graphs, WeightsComeFromAColumnOrFromRepeats) {
  EXPECT_EQ(links("Bytes;TO;From\n1,5;b;a\n2,25;c;b\n"), "a-b*1.5 b-c*2.25");
  EXPECT_EQ(links("source,target,weight\na,b,2\nb,a,2\n"), "a-b*2");
  EXPECT_EQ(links("src_port,src_ip,dst_ip\n1,a,b\n2,a,b\n3,b,c\n"), "a-b*2 b-c");
  EXPECT_EQ(data.graph.style, (LinkStyle{.weighted = true}));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'src_port' is not used")));
  EXPECT_THAT(refusal([&] { links("source,target,weight\na,b,1\nb,c,-2\n"); }),
              AllOf(HasSubstr("line 3"), HasSubstr("'-2'")));
}

TEST_F(Graphs, TheNodeTableGivesTheOrderAndMayHoldOnlyIds) {
  EXPECT_EQ(links("source,target\n0,1\n1,2.0\n", "id\n3\n2\n1\n0\n"), "2-1 1-0");
  EXPECT_EQ(data.graph.degree(0), 0);
  EXPECT_EQ(links("source,target\nPUMP,valve\n", "installed,flow,Node\n2024-03-13,2,valve\n2020-01-15,3,pump\n"),
            "valve-pump");
  EXPECT_FALSE(data.nodes.schema.time);
}

TEST_F(Graphs, WhatIsLeftOutIsNamed) {
  EXPECT_EQ(links("source,target\na,b\nb,c\nb,b\nc,x\nc,\n", "id\na\nb\nc\n"), "a-b b-c");
  EXPECT_THAT(warnings,
              ElementsAre(HasSubstr("unknown node, first 'x' on line 5"), HasSubstr("blank end, first 'c' on line 6"),
                          HasSubstr("itself, first 'b' on line 4")));
  links("source,target\npump,a\nPump,b\n");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'pump' and 'Pump' are taken as two nodes")));
}

TEST_F(Graphs, RefusesIdsThatDoNotNameOneNodeEach) {
  const std::string edges = "source,target\na,b\n";
  EXPECT_THAT(refusal([&] { links(edges, "id,x\na,1\nb,2\na,3\n"); }),
              HasSubstr("'a' in 'id' is repeated, in data rows 1 and 3"));
  EXPECT_THAT(refusal([&] { links(edges, "id,x\na,1\n,2\nb,3\n"); }), HasSubstr("data row 2 has no id"));
  EXPECT_THAT(refusal([&] { links(edges, "id,x\nn1,1\nn2,2\n"); }), HasSubstr("lacks, such as 'a' on line 2"));
  EXPECT_THAT(refusal([&] { links("source\na\nb\n"); }), HasSubstr("needs two columns"));
}

TEST_F(Graphs, AnEdgeListIsToldFromATableByItsHeaderAndItsIds) {
  const auto looks_so = [&](const std::string& text) { return is_edge_list(folder.write("data.csv", text), {}); };
  EXPECT_TRUE(looks_so("Source,Target\n1,2\n"));
  EXPECT_TRUE(looks_so("src_ip,dst_ip,bytes\n10.0.0.1,10.0.0.2,40\n"));
  EXPECT_FALSE(looks_so("u,v\n1.5,2.5\n"));
  EXPECT_FALSE(looks_so("from,to,level\n2024-03-13 06:00,2024-03-13 07:00,4\n"));
  EXPECT_FALSE(looks_so("source,target,length,width\nA,1,3,4\n"));
  EXPECT_FALSE(looks_so("a,b\n1,2\n"));
}

}  // namespace
}  // namespace andon::testing
